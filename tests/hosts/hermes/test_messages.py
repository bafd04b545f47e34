from agent.context_compressor import _summarize_tool_result
from cron.scheduler import _build_job_prompt
from tools.skills_tool import skill_view

from skillward.conversations.loads import held_skills
from skillward.conversations.messages import text_of
from skillward.conversations.speech import request_in
from tests.routing.library import FILL_FORM, PDF
from tests.support.skills import write_skill


def test_the_request_is_read_without_what_hermes_puts_around_it(agent):
    assert request_in(_build_job_prompt({"prompt": FILL_FORM})) == FILL_FORM
    assert request_in(f"[System note: The previous turn was cut off.]\n\n{FILL_FORM}") == FILL_FORM
    assert request_in("[IMPORTANT: Background process 7 ended: fill_pdf_form.sh]") == ""
    assert text_of([{"type": "image_url"}, {"type": "text", "text": "Hi"}]).strip() == "Hi"


def test_a_skill_is_held_only_while_its_text_is_in_the_conversation(agent):
    write_skill(agent.skills, "pdf-forms", description=PDF, files={"references/a.md": "More."})

    def held(role, content):
        return list(held_skills([{"role": role, "content": content}]))

    whole = skill_view("pdf-forms")
    assert held("tool", whole) == ["pdf-forms"]
    assert held("user", _build_job_prompt({"prompt": "Go.", "skills": ["pdf-forms"]})) == [
        "pdf-forms"
    ]
    assert held("tool", skill_view("pdf-forms", "references/a.md")) == []
    assert held("tool", _summarize_tool_result("skill_view", '{"name": "pdf-forms"}', whole)) == []
