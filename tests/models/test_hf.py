"""What is particular to Hugging Face's router. test_conformance.py has the rest."""

from support.chat import chat_server
from thinkact import Agent
from thinkact.models import HuggingFace


def test_the_token_and_the_whole_name_are_sent(serve, monkeypatch):
    server = chat_server(serve, "3")
    monkeypatch.setenv("THINKACT_HF_URL", server.url)
    monkeypatch.setenv("HF_TOKEN", "hf_token")
    assert Agent("hf:org/model:cheapest").run("q").answer == "3"
    [sent] = server.requests
    assert sent.json["model"] == "org/model:cheapest"
    assert sent.headers["authorization"] == "Bearer hf_token"


def test_openais_variables_are_never_used(serve, monkeypatch):
    server = chat_server(serve, "3")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.delenv("THINKACT_HF_URL")
    assert HuggingFace("org/model").base_url == "https://router.huggingface.co/v1"
    Agent(HuggingFace("org/model", base_url=server.url)).run("q")
    assert "authorization" not in server.requests[0].headers
