import shutil
import subprocess

import pytest


@pytest.fixture
def pages_of(lacking):
    """The text of each page of a PDF, with single spaces."""
    if not shutil.which("pdftotext"):
        lacking("pdftotext, of poppler-utils")

    def read(pdf):
        text = subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=pdf).decode()
        return [" ".join(page.split()) for page in text.split("\f")[:-1]]

    return read
