#include "src/engine/survey.h"

#include "src/api/context.h"
#include "src/base/pool.h"
#include "src/engine/page.h"

typedef struct Round {
    Survey *survey;
    SurveyTask *task;
    void *shared;
    size_t count;
    atomic_size_t next;
} Round;

void survey_open(Survey *survey, imgpipe_context *context, imgpipe_listener *listener, void *user)
{
    const Options options = context_options(context);
    *survey = (Survey){options, context ? &context->interrupted : &survey->never,
                       .budget = BUDGET_OF(options.max_memory),
                       .events = {listener, user, .lock = PTHREAD_MUTEX_INITIALIZER}};
}

void survey_close(Survey *survey)
{
    *survey->interrupted = false;
}

static void reader_rest(Reader *reader)
{
    for (size_t i = 0; i < COUNT_OF(reader->sources); i++) {
        buffer_vacate(&reader->sources[i].image.pixels);
        image_release(&reader->sources[i].image);
    }
    budget_give(&reader->survey->budget, reader->held);
    reader->held = 0;
}

void reader_reserve(Reader *reader, uint64_t need)
{
    if (budget_try_keep(&reader->survey->budget, &reader->held, need))
        return;
    reader_rest(reader);
    budget_take(&reader->survey->budget, need);
    reader->held = need;
}

/* A file's bytes outlive the reader's turn at the budget, so they must fit its share of it. */
static void drop_bytes_above(Reader *reader, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(reader->sources); i++)
        if (reader->sources[i].bytes.capacity > size)
            buffer_vacate(&reader->sources[i].bytes);
}

static void serve(void *shared, size_t number, int thread)
{
    (void)number, (void)thread;
    Round *round = shared;
    const Options *options = &round->survey->options;
    Reader reader = {.survey = round->survey};
    for (size_t index; !*round->survey->interrupted && (index = round->next++) < round->count;) {
        round->task(&reader, index, round->shared);
        drop_bytes_above(&reader,
                         options->max_memory / (size_t)options->jobs / COUNT_OF(reader.sources));
    }
    reader_rest(&reader);
    drop_bytes_above(&reader, 0);
    for (size_t i = 0; i < COUNT_OF(reader.sources); i++)
        buffer_free(&reader.sources[i].path);
}

imgpipe_status survey_run(Survey *survey, size_t count, SurveyTask *task, void *shared)
{
    Round round = {survey, task, shared, .count = count};
    Pool *pool;
    TRY(pool_new(survey->options.jobs, &pool));
    pool_for(pool, size_min(count, (size_t)survey->options.jobs), serve, &round);
    pool_free(pool);
    return IMGPIPE_OK;
}

imgpipe_status source_open(Source *source, const Options *options, const Tree *tree, size_t index)
{
    struct stat about;
    source->path.size = 0;
    source->page = source->pages = 0;
    source->remarks = (Remarks){0};
    TRY(tree_read(tree, index, SIZE_MAX, &source->path, &source->bytes, &about));
    TRY(probe_bytes(source->bytes.data, source->bytes.size, &source->probe));
    TRY(source_turn(source, options, 0));
    source->pages = source->header.pages;
    return IMGPIPE_OK;
}

imgpipe_status source_turn(Source *source, const Options *options, int page)
{
    source->page = page;
    return source_blame(source,
                        codec_inspect(&options->codec, &source->probe, page, &source->header));
}

uint64_t source_need(const Source *source, const Options *options)
{
    return page_bytes_need(&source->probe) + page_pixels_need(options, &source->header);
}

imgpipe_status source_decode(Source *source, const Options *options)
{
    const Remarks earlier = source->remarks;
    const imgpipe_status status = codec_decode(&options->codec, &source->probe, source->page,
                                               &source->header, &source->image, &source->remarks);
    warnings_merge(&source->remarks.warnings, &earlier.warnings);
    source->remarks.is_partial |= earlier.is_partial;
    source->remarks.is_rounded |= earlier.is_rounded;
    return source_blame(source, status);
}

imgpipe_status source_blame(const Source *source, imgpipe_status status)
{
    if (status && source->pages > 1)
        error_set("page %d: %s", source->page + 1, imgpipe_error());
    return status;
}
