import asyncio
import contextlib

import pytest

from llview_tui.backends.transports.choose import open_ssh
from tests.support.needs import program
from tests.support.sshd import SshServer


class User:
    """Sits at the dialogs. Answers come from `script` first; a function among them is called."""

    def __init__(self):
        self.questions = []
        self.script = []
        self.servers = []

    @property
    def prompts(self):
        return [question.prompt for question in self.questions]

    async def __call__(self, question):
        self.questions.append(question)
        if self.script:
            answer = self.script.pop(0)
            return await answer() if callable(answer) else answer
        if question.confirm:
            return "yes"
        (server,) = (server for server in self.servers if server.user in question.title)
        return server.code() if "One-time" in question.prompt else server.password

    @staticmethod
    async def walk_away():
        await asyncio.Event().wait()


@pytest.fixture
def user():
    return User()


@pytest.fixture
def serve(user):
    """Starts servers whose passwords and codes the user knows."""
    with contextlib.ExitStack() as stack:

        def start(*arguments, **options):
            user.servers.append(stack.enter_context(SshServer(*arguments, **options)))
            return user.servers[-1]

        yield start


@pytest.fixture(params=["asyncssh", "system"])
def client(request):
    if request.param == "system":
        program("ssh")
    return request.param


@pytest.fixture
async def open_with(serve, user, tmp_path):
    """Opens a transport with an ssh configuration of the given text."""
    async with contextlib.AsyncExitStack() as stack:

        async def open_transport(text, client="auto", destination="cluster", ask=user):
            config = tmp_path / "ssh_config"
            config.write_text(text)
            transport = await open_ssh(destination, config_file=config, ask=ask, client=client)
            stack.push_async_callback(transport.close)
            return transport

        yield open_transport


@pytest.fixture
def connect(open_with, client, user):
    """Opens a transport to a server, once with each client. Keywords are ssh_config options."""

    def open_transport(server, *, ask=user, jump=None, **options):
        text = server.host_block(ProxyJump=jump and "gate", **options)
        return open_with(text + (jump.host_block("gate") if jump else ""), client, ask=ask)

    return open_transport
