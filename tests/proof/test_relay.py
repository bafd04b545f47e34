import httpx
import pytest

from skillward.proof.relay import STAND_IN, Upstream, relayed
from tests.proof.quiz import Pupil

REQUEST = {"messages": [{"role": "user", "content": "Hello"}], "tools": []}


@pytest.fixture
def relay(pupil):
    spent = []

    def spend(tokens):
        spent.append(tokens)
        return sum(spent) < 4

    with httpx.Client(trust_env=False) as outer:
        with relayed(Upstream(f"{pupil.origin}/v1", "m", Pupil.KEY), outer, spend) as server:
            transport = httpx.HTTPTransport(uds=str(server.path))
            headers = {"Authorization": f"Bearer {STAND_IN}"}
            with httpx.Client(
                transport=transport, base_url="http://relay", headers=headers
            ) as inner:
                yield inner
        assert not server.path.exists()


def test_it_leads_only_to_the_model_and_only_within_the_budget(relay, pupil):
    for path in ("/v1/files", "/api/delete", "/chat/completions", "/v1/models/x/../../keys"):
        assert relay.post(path, json=REQUEST).status_code == 404
    assert not pupil.keys
    statuses = [relay.post("/v1/chat/completions", json=REQUEST).status_code for _ in range(3)]
    assert (statuses, pupil.keys) == ([200, 200, 400], {f"Bearer {Pupil.KEY}"})


def test_a_key_that_the_server_quotes_does_not_come_back(relay, pupil):
    pupil.status = 401
    reply = relay.post("/v1/chat/completions", json=REQUEST)
    assert (reply.status_code, reply.text) == (401, f'"bad key {STAND_IN}"')
