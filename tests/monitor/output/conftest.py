import pytest

from llview_tui.backends.source import Cluster
from llview_tui.base.config import Config
from llview_tui.monitor.output.file import LogFile
from tests.support.tui import scripted


@pytest.fixture
def path(tmp_path):
    return tmp_path / "-a 'log' $(false)\n*\udce9"


@pytest.fixture
def file(path):
    """It counts the commands that it runs, and the bytes that they print."""
    cluster = Cluster(scripted(), Config())
    file, run = LogFile(cluster, str(path)), cluster.transport.run
    file.commands = file.fetched = 0

    async def counted(command):
        result = await run(command)
        file.commands += 1
        file.fetched += len(result.stdout)
        return result

    cluster.transport.run = counted
    return file
