import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from treelstm.core.atomic import SCRATCH_PREFIX
from treelstm.core.errors import UserError
from treelstm.corpora.builtin import download
from treelstm.corpora.builtin.download import Mirror, fetch

CONTENT = b"a corpus\n" * 100
FAULTS = ["missing", "page", "short"]


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        # The address /short,good/ is cut short once, and is good from then on.
        kinds = self.path.split("/")[1].split(",")
        kind = kinds[min(self.server.asked.count(self.path), len(kinds) - 1)]
        self.server.asked.append(self.path)
        body = b"<html>Please sign in</html>" if kind == "page" else CONTENT
        self.send_response({"missing": 404, "busy": 503}.get(kind, 200))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:50] if kind == "short" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirrors(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "_RETRY_SECONDS", (0, 0))
    monkeypatch.setenv("TREELSTM_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address, checksum = f"http://127.0.0.1:{server.server_port}", hashlib.sha256(CONTENT).hexdigest()
        yield lambda *kinds: [Mirror(f"{address}/{kind}/corpus.txt", checksum) for kind in kinds]
        server.shutdown()


def test_a_failing_mirror_gives_way_to_the_next_and_a_cached_file_needs_none(mirrors):
    path = fetch("corpus", mirrors(*FAULTS, "good"))
    assert path.read_bytes() == CONTENT
    assert list(path.parent.iterdir()) == [path]
    assert fetch("corpus", mirrors("missing")) == path


def test_when_all_fail_the_message_has_the_addresses_and_the_folder(mirrors, tmp_path):
    with pytest.raises(UserError, match=r"missing/.*404.*page/.*checksum.*short/.*cut short") as error:
        fetch("corpus", mirrors(*FAULTS))
    folder = tmp_path / "cache" / "corpus"
    assert str(folder) in str(error.value)
    assert not list(folder.iterdir())


def test_what_a_killed_download_left_is_removed_by_the_next(mirrors, write):
    os.utime(write(f"cache/corpus/{SCRATCH_PREFIX}{'0' * 32}", CONTENT[:50]), (0, 0))
    path = fetch("corpus", mirrors("good"))
    assert list(path.parent.iterdir()) == [path]


def test_a_damaged_file_in_the_cache_is_refused_and_left_alone(mirrors, write):
    path = write("cache/corpus/corpus.txt", "my own edits")
    with pytest.raises(UserError, match="checksum differs"):
        fetch("corpus", mirrors("good"))
    assert path.read_text() == "my own edits"


def test_a_download_that_drops_is_tried_again_but_not_a_file_that_is_missing(mirrors):
    with pytest.raises(UserError, match="404"):
        fetch("corpus", mirrors("missing,good"))
    assert fetch("corpus", mirrors("short,busy,good")).read_bytes() == CONTENT


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")
def test_a_group_can_share_the_cache(mirrors):
    before = os.umask(0o002)
    try:
        path = fetch("corpus", mirrors("good"))
    finally:
        os.umask(before)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o664, 0o775)
