// Prints the types, values and layouts behind the names in the file NAMES, which names.awk writes.
// It is C++ because C can't spell out a type.
#include <cstdio>
#include <cstdlib>
#include <cxxabi.h>
#include <typeinfo>

#include "imgpipe/plugin.h"

#define MEMBER(type, index, name)                                                                  \
    std::printf("member %s.%s is number %d, at byte %zu: ", #type, #name, index,                   \
                offsetof(type, name));                                                             \
    print_type<decltype(type::name)>();
#define MEMBER_COUNT(type, count) std::printf("members of %s: %d\n", #type, count);
#define OBJECT(kind, name)                                                                         \
    std::printf("%s %s: ", #kind, #name);                                                          \
    print_type<decltype(name)>();
#define TYPE(name)                                                                                 \
    std::printf("type %s: ", #name);                                                               \
    print_type<name>();
#define SIZE(type)                                                                                 \
    std::printf("size %s: %zu, aligned to %zu\n", #type, sizeof(type), alignof(type));
#define CONSTANT(name) std::printf("constant %s: %ld\n", #name, static_cast<long>(name));

// By way of a pointer, which an opaque struct has too, and whose mangled name starts with a P.
template <typename Type>
void print_type()
{
    char *name = abi::__cxa_demangle(typeid(Type *).name() + 1, nullptr, nullptr, nullptr);
    if (!name)
        std::abort();
    std::puts(name);
    std::free(name);
}

int main()
{
#ifdef NAMES
#include NAMES
#endif
}
