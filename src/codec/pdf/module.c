#include "src/codec/pdf/module.h"

const void *imgpipe_pdf_open(void)
{
#define X(name) qpdf_##name,
    static const PdfModule functions = {IMGPIPE_VERSION, QPDF_FUNCTIONS(X)};
    return &functions;
}
