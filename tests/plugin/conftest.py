import pytest

from tests.world import World, too_short, write_project


@pytest.fixture
def passing(pytester):
    return write_project(pytester.path, [World(), World(1)])


@pytest.fixture
def failing(pytester):
    return write_project(pytester.path, [World(), too_short(1)])
