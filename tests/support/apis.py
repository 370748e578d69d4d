"""The back ends that call an API, one protocol at a time."""

import pytest

from support.model_stub import Fail, answer

SPECS = {"messages": "anthropic:m", "chat": "openai:m", "responses": "openai:m", "ollama": "ollama:m"}
USE_RESPONSES = Fail(400, "Function tools are not supported for m in /v1/chat/completions. Use /v1/responses.")


class Api:
    """One protocol. The stub plays a gateway that asks for Responses where that is the one."""

    def __init__(self, protocol, ask, stub):
        self.protocol, self.spec, self.asker, self.stub = protocol, SPECS[protocol], ask, stub
        self.follows(answer)

    def follows(self, script):
        self.stub.script = lambda call: script(call) if call.protocol == self.protocol else USE_RESPONSES

    def ask(self, **fields):
        return self.asker(self.spec, **fields)

    def failure(self, **fields):
        return self.asker.failure(self.spec, **fields)

    @property
    def calls(self):
        return [call for call in self.stub.calls if call.protocol == self.protocol]


def only(*protocols):
    return pytest.mark.parametrize("api", protocols, indirect=True)
