/* The folder sink's part that puts items into a container: their file's, or the one that OUT is. */
#include <stdlib.h>
#include <string.h>

#include "src/engine/input/tree_source.h"
#include "src/engine/output/container.h"
#include "src/engine/output/folder_sink.h"

Item *packing_holder(const FolderSink *self, Item *item)
{
    if (self->whole)
        return self->whole;
    Item *file = item->parent;
    return file && file->parent ? file->parent : file;
}

/* A file joins a tar file under its path in IN. */
static imgpipe_status describe_file(const FolderSink *self, Item *item)
{
    TarMember *member = &item->member;
    member->mode = S_IFREG | 0644;
    member->mtime = item->stamp.mtime.tv_sec;
    if (!item->index)
        return buffer_printf(&member->name, "%s",
                             tree_is_piped(self->tree) ? "stdin"
                                                       : path_name(tree_name(self->tree, 0)));
    TRY(tree_path(self->tree, "", item->index, &member->name));
    memmove(member->name.data, member->name.data + 1, member->name.size--);
    return IMGPIPE_OK;
}

static imgpipe_status name_members(const FolderSink *self, const Item *holder, Item *item)
{
    if (holder->probe.type == FILE_PDF) /* paging_put has added its pages */
        return folder_sink_judge(self, item);
    if (!item->parent)
        TRY(describe_file(self, item));
    for (int i = 0; i < self->count; i++)
        TRY(container_name(holder->outputs[i].container, item, &item->outputs[i],
                           &self->namings[i]));
    return folder_sink_judge(self, item);
}

static imgpipe_status add_members(const FolderSink *self, const Item *holder, const Item *item)
{
    for (int i = 0; i < self->count && holder->probe.type == FILE_TAR; i++)
        TRY(container_add(holder->outputs[i].container, item, &item->outputs[i]));
    return IMGPIPE_OK;
}

/* "out/a.tar/1.png". With no memory for that, the container's own path will do. */
static const char *path_within(const Output *container, const char *name, Buffer *path)
{
    path->size = 0;
    const char *own = buffer_text(&container->path);
    return !name || buffer_printf(path, "%s/%s", own, name) ? own : buffer_text(path);
}

static void report(const FolderSink *self, const Item *holder, Item *item)
{
    if (!events_admit(self->events, item))
        return;
    Buffer path = {0};
    const bool has_output = item_is_pending(item);
    holder->outputs->container->reported += has_output;
    for (int i = 0; i < self->count && has_output && self->sink.is_dry; i++) {
        const Buffer *names = &item->outputs[i].path;
        if (!names->size)
            events_note(self->events, "plan", buffer_text(&item->path), self->namings->out);
        for (size_t at = 0; at < names->size; at += strlen(buffer_text(names) + at) + 1)
            events_note(self->events, "plan", buffer_text(&item->path),
                        path_within(&holder->outputs[i], buffer_text(names) + at, &path));
    }
    const char *name = item->outputs->path.size ? buffer_text(&item->outputs->path) : NULL;
    folder_sink_report(self, item, has_output ? path_within(holder->outputs, name, &path) : NULL,
                       !item->status);
    buffer_free(&path);
}

void packing_put(FolderSink *self, Item *holder, Item *item)
{
    if (!holder->status && !holder->outputs->container)
        item_settle(holder, folder_sink_begin(self, holder));
    if (!holder->status && item_is_pending(item) && item->probe.type != FILE_TAR &&
        item_settle(item, name_members(self, holder, item)))
        item_settle(holder, add_members(self, holder, item));
    if (!holder->status) {
        holder->outputs->container->is_lacking |= item->status != IMGPIPE_OK;
        report(self, holder, item);
        return;
    }
    holder->parts->has_failed = true;
    if (item->parent)
        item->parent->parts->has_failed = true;
}
