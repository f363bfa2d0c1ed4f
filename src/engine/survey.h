/* Reading many files on all threads, within the memory bound: what visiting and diffing share. */
#ifndef ENGINE_SURVEY_H
#define ENGINE_SURVEY_H

#include "src/codec/codec.h"
#include "src/engine/events.h"
#include "src/engine/options.h"
#include "src/engine/tree.h"

typedef struct Survey {
    Options options;
    atomic_bool *interrupted;
    atomic_bool never; /* stands in for the flag of a NULL context */
    Budget budget;
    Events events;
} Survey;

/* A file in hand. Its buffers are kept from file to file. */
typedef struct Source {
    Buffer path, bytes;
    Probe probe;
    int page, pages;
    Header header;
    imgpipe_image image;
    Remarks remarks;
} Source;

/* What one thread has. */
typedef struct Reader {
    Survey *survey;
    Source sources[2];
    uint64_t held; /* of the budget */
} Reader;

void survey_open(Survey *survey, imgpipe_context *context, imgpipe_listener *listener, void *user);
void survey_close(Survey *survey);

typedef void SurveyTask(Reader *reader, size_t index, void *shared);

/* Runs the task for each index below `count`, or until the survey is interrupted. */
imgpipe_status survey_run(Survey *survey, size_t count, SurveyTask *task, void *shared);

/* Reads an entry's bytes, and the header of its first page. */
imgpipe_status source_open(Source *source, const Options *options, const Tree *tree, size_t index);

/* Reads another page's header. */
imgpipe_status source_turn(Source *source, const Options *options, int page);

/* The memory that the bytes and the present page take. */
uint64_t source_need(const Source *source, const Options *options);

/* Waits until the reader may use so much memory. Earlier pages' pixels may be gone after it. */
void reader_reserve(Reader *reader, uint64_t need);

imgpipe_status source_decode(Source *source, const Options *options);

/* Adds the present page's number to the message of a failure, if the file has several. */
imgpipe_status source_blame(const Source *source, imgpipe_status status);

#endif
