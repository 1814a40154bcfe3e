import gc
import weakref

import pytest

import treelstm
from treelstm.core.collecting import long_lived


class Circle:
    def __init__(self):
        self.itself = self


def test_garbage_waits_for_the_outer_block_and_the_collector_is_left_as_it_was():
    before = gc.get_threshold(), gc.get_freeze_count()
    with pytest.raises(KeyError), long_lived():
        with long_lived():
            garbage = weakref.ref(Circle())
        circles = [Circle() for _ in range(10_000)]
        assert garbage() is not None
        raise KeyError(len(circles))
    assert (gc.get_threshold(), gc.get_freeze_count()) == before
    gc.collect()
    assert garbage() is None


def test_using_the_packages_names_in_a_loop_does_not_keep_garbage():
    assert treelstm.Tree
    garbage = weakref.ref(Circle())
    trees = [treelstm.Tree(("word",)) for _ in range(10_000)]
    assert trees and garbage() is None
