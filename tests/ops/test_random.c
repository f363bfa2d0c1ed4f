/* Chains drawn from the op table, on awkward images: every fast path must equal the reference. */
#include "tests/ops/random_batch.h"

TEST(chains_match_the_reference, .count = 8, .backends = FAST_BACKENDS, .alone = true)
{
    Rng rng = {(uint64_t)_i};
    Executor *executor = backend_open(backend, _i % 2 ? 3 : 1);
    const int batches = test_is_light() ? 20 : 100;
    int varied = 0;
    for (int i = 0; i < batches; i++) {
        const size_t mark = test_mark();
        RandomBatch *batch = random_batch_draw(&rng, test_is_light() ? 6e5 : 4e6);
        random_batch_run_reference(batch);
        random_batch_check(batch, executor);
        varied += batch->is_varied;
        test_release(mark);
    }
    ck_assert_msg(3 * varied > batches, "only %d of %d batches had a picture left", varied,
                  batches);
}
