"""The loader's order and draws, and the shares of its ranks."""

import warnings
from collections import Counter
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from imgpipe import Loader
from sets import (
    AUGMENT,
    names_of,
    put_classes,
    put_shards,
)


def test_order_and_draws_depend_only_on_seed_and_epoch(loading):
    names = put_classes(30)

    def epoch_of(loader, epoch):
        loader.set_epoch(epoch)
        return [pair for batch in loader for pair in zip(batch.names, batch.resolved, strict=True)]

    loader = loading.load("set", AUGMENT, batch_size=4, shuffle=True, seed=1)
    first, second = epoch_of(loader, 0), epoch_of(loader, 1)
    assert epoch_of(loader, 0) == first
    Path("set").rename("moved")
    assert epoch_of(Loader("moved", AUGMENT, 7, shuffle=True, seed=1, jobs=1), 1) == second
    unshuffled = epoch_of(Loader("moved", AUGMENT, seed=1), 1)
    assert unshuffled == sorted(second)
    assert [name for name, _ in unshuffled] == names
    for other in second, epoch_of(Loader("moved", AUGMENT, shuffle=True, seed=2), 0):
        assert [name for name, _ in other] != [name for name, _ in first]
        assert len(set(other) & set(first)) < 3


def test_a_list_keeps_its_order_and_draws_as_its_folder_does():
    paths = [f"set/{name}" for name in put_classes(6)][::-1]
    [listed], [walked] = Loader(map(Path, paths), AUGMENT), Loader("set", AUGMENT)
    assert (listed.names, listed.labels.tolist()) == (paths, [-1] * 6)
    assert_array_equal(listed.images, walked.images[::-1])


@pytest.mark.parametrize("kind", ["folder", "tar", "tar.gz"])
@pytest.mark.parametrize("count, size, ranks", [(13, 2, 3), (13, 4, 3), (7, 1, 2), (3, 2, 4)])
@pytest.mark.filterwarnings("ignore:drop_last leaves no batch", "ignore:this loop repeats")
def test_ranks_get_equal_numbers_of_batches(kind, count, size, ranks):
    put_classes(count)
    source = "set" if kind == "folder" else put_shards([1, count - 3, 0, 2], kind)
    for drop_last in False, True:
        options = {"shuffle": True, "world_size": ranks, "drop_last": drop_last}
        loaders = [Loader(source, AUGMENT, size, rank=rank, **options) for rank in range(ranks)]
        sizes = [[len(batch) for batch in loader] for loader in loaders]
        expected = count // (size * ranks) if drop_last else -(-count // (size * ranks))
        assert {*map(len, sizes), *map(len, loaders)} == {expected}
        seen = Counter(name for loader in loaders for name in names_of(loader))
        if drop_last:
            assert len(seen) == seen.total() == expected * size * ranks
        else:
            assert (len(seen), seen.total()) == (count, max(count, expected * ranks))
            assert min(map(min, sizes)) > 0


@pytest.mark.filterwarnings("ignore::imgpipe.Warning")
def test_ranks_keep_in_step_whatever_is_left_out(loading):
    for name in put_classes(8)[0:4:2]:
        Path("set", name).write_bytes(b"")
    options = {"batch_size": 2, "strict": False}
    ranks = [loading.load("set", AUGMENT, rank=rank, world_size=2, **options) for rank in (0, 1)]
    assert [[len(batch.images) for batch in rank] for rank in ranks] == [[0, 2], [2, 2]]
    assert [len(batch) for batch in loading.load("set", AUGMENT, 1, strict=False)] == [1] * 6


def test_an_epoch_that_repeats_for_want_of_set_epoch_is_told_once():
    put_classes(4)
    forgotten, told = (Loader("set", AUGMENT, 2, shuffle=True) for _ in range(2))
    unshuffled = Loader("set", AUGMENT)
    told.set_epoch(0)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        next(iter(forgotten))  # a look at one batch is no epoch
        for loader in forgotten, told, told, unshuffled, unshuffled:
            list(loader)
        assert not heard
        assert names_of(forgotten) == names_of(forgotten)
    [warning] = heard
    assert "call set_epoch" in str(warning.message)
