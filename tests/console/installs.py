"""What only this suite needs, installed on first use: Playwright, the validators, and Chromium."""

import functools
import os
import shutil
import subprocess
import sys

from tools.project import cache_lock
from tools.python_environment import python_environment

PACKAGES = ["jsonschema==4.26.0", "openapi-spec-validator==0.9.0", "playwright==1.65.2"]
CHROMIUM_NAMES = ["chromium", "chromium-browser", "google-chrome"]


@functools.cache
def add_packages():
    """Lets this process import PACKAGES."""
    sys.path += map(str, python_environment("console", PACKAGES).glob("lib/python*/site-packages"))


def find_chromium():
    """The path of $WEIR_CHROMIUM, or of one on the PATH. With none, root gets Debian's."""

    def installed():
        return os.environ.get("WEIR_CHROMIUM") or next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)

    with cache_lock("chromium"):
        if not installed() and os.geteuid() == 0 and shutil.which("apt-get"):
            for command in (["update"], ["install", "--no-install-recommends", "chromium", "fonts-inter"]):
                environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
                subprocess.run(["apt-get", "-qq", *command], check=True, env=environment)
    if not installed():
        raise RuntimeError("the console's tests need Chromium: install it, or set WEIR_CHROMIUM to its path")
    return installed()
