"""What a lake asks of its warehouse, in real stores. The checks are the unit tests that otherwise run in memory."""

import json
import os
import subprocess

import pytest

from tests.support.places import BUCKET
from tools.project import build, build_folder

BUILD_SECONDS = 1800


@pytest.mark.timeout(BUILD_SECONDS)
@pytest.mark.parametrize("store", ["s3", "azure"])
def test_a_store_keeps_the_promises_that_commits_rest_on(store, request):
    place = request.getfixturevalue(store)
    build("release", "lake_test")
    variables = {
        "WEIR_TEST_WAREHOUSE": place.uri,
        "WEIR_TEST_LOST_WAREHOUSE": place.uri.replace(f"://{BUCKET}", "://never-made"),
        "WEIR_TEST_STORE_SETTINGS": json.dumps(place.access),
    }

    command = [build_folder("release") / "lake_test", "--gtest_filter=AnyWarehouse.*"]
    run = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=120)

    assert run.returncode == 0, run.stdout + run.stderr
    assert place.files.get_file_info(place.root).type.name == "Directory"
