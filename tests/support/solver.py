"""A scripted model that follows any strategy to the answer of one task, by the request alone."""

from thinkact.testing import call

TASK = "What is Ada's balance?"
ANSWER = "731"
SPELT = 'balance(owner="Ada", year=2027)'


def text_of(request):
    return "\n".join(message.content for message in request.messages)


def solver(request):
    prompt = text_of(request)
    known = ANSWER in prompt
    final = f"Final Answer: {ANSWER}"
    if "No more tools" in prompt:
        return ANSWER
    if request.tools:
        if known:
            return ANSWER
        tool = request.tools[0]
        if "owner" in tool.parameters["properties"]:
            return call(tool.name, owner="Ada", year=2027)
        return (
            call(tool.name, task=TASK)
            if "task" in tool.parameters["properties"]
            else call(tool.name)
        )
    replies = {
        "`Score: N`": "Score: 9",
        "Give only their numbers": "1, 2, 14",
        "Reword each": "Split the account.",
        "Turn these steps": '{"Find the account": ""}',
        "candidates for the one next step": f"1. Recall it. {final}"
        if "- Think" in prompt
        else "1. Think",
        "`Follow up:`": final if known else "Follow up: What has Ada got?",
        "shortest plan": "1. Look the balance up.",
        "#E1 = find_loan": f"#E1 = {SPELT}",
        "def solution():": f"```python\ndef solution():\n    return {SPELT}\n```",
        "running text": final if known else f"She has [{SPELT} → 5] 5.",
    }
    return next((reply for marker, reply in replies.items() if marker in prompt), final)
