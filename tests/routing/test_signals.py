"""What in a prompt, and in a skill, moves a ranking."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillward.routing.query import actions
from tests.routing.ranked import DESCRIPTIONS, chosen, everyday, ranker_of, written

LOG = "\n".join(
    f"2026-03-01 10:00:{n % 60:02} ERROR kubernetes cluster: deploy of service {n} rolled back"
    for n in range(3000)
)
TRACE = """Traceback (most recent call last):
  File "/srv/invoice/customer.py", line 3, in track_payment
    create_invoice(customer, payment)
KeyError: 'invoice payment for customer'"""


@pytest.fixture(scope="module")
def ranker(tmp_path_factory):
    return ranker_of(everyday(), tmp_path_factory.mktemp("cache"))


@pytest.mark.parametrize(
    ("prompt", "skill"),
    [
        ("merge these two PDFs", "pdf"),
        ("I was merging and splitting some pdf files", "pdf"),
        ("make slides from this outline", "slide-deck"),
        ("roll back the service on k8s", "kubernetes-deploy"),
        ("deploy this to kuberentes", "kubernetes-deploy"),
        ("make a powerpiont presentaton", "slide-deck"),
        ("ＭＥＲＧＥ ＴＨＥ ＰＤＦ ＦＩＬＥＳ", "pdf"),
        ("Erstelle eine Rechnung für den Kunden", "invoice"),
        ("Schreibe eine Datenbankmigration", "database-migration"),
        ("Bitte fasse die Besprechung zusammen", "meeting-notes"),
        ("帮我合并这两个PDF文件", "pdf"),
        ("给客户创建一张发票", "invoice"),
        ("把这个视频剪辑一下并压缩", "video-trim"),
        ("把這個影片剪輯一下並壓縮", "video-trim"),
        ("審查這段程式碼", "code-review"),
        ("この動画を圧縮してください", "video-trim"),
        ("会議の内容をまとめて", "meeting-notes"),
        ("이 PDF파일들을 합쳐주세요", "pdf"),
        ("고객에게 보낼 청구서를 만들어줘", "invoice"),
    ],
)
def test_finds_the_skill(ranker, prompt, skill):
    assert chosen(ranker, prompt) == skill


@pytest.mark.parametrize(
    "prompt",
    [
        *("", " \n", "?!", "thanks!", "continue", "mach weiter", "今天吃什么好呢"),
        "what is the capital of France?",
        "write a poem about the sea",
        "my dog will not start eating",
        "Wie wird das Wetter morgen?",
        *("今天天氣真好", "今日は疲れました", "오늘 점심 뭐 먹을까요"),
    ],
)
def test_abstains(ranker, prompt):
    ranking = ranker.rank(prompt)
    assert ranking.best() is None
    assert len(ranking.candidates) >= 10


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_tiny_library_routes_and_abstains(tmp_path, size):
    ranker = ranker_of(everyday()[:size], tmp_path)
    assert chosen(ranker, "split this pdf") == "pdf"
    assert chosen(ranker, "send a text to my sister") is None
    assert len(ranker.rank("hello").candidates) == size


@pytest.mark.parametrize(
    ("prompt", "skill"),
    [
        ("send an invoce to Bob", "invoice"),  # has the stem of "invocation"
        ("show a spectogram", "audio-plots"),  # the skill has only the plural
        ("turn off the lights", "smart-lights"),
        ("mach das Licht aus", "smart-lights"),
        ("good night routine", "smart-lights"),
        ("my invocation of the muse", None),
        ("the flights were late", None),  # a real word is no typo
    ],
)
def test_terse_prompts_reach_skills_of_a_few_lines(tmp_path, prompt, skill):
    lights = written(
        "smart-lights", "Control Hue lights.", "Ask the bridge.", "triggers: [good night routine]\n"
    )
    plots = written("audio-plots", "Draw spectrograms of a recording.")
    assert chosen(ranker_of([*everyday(), lights, plots], tmp_path), prompt) == skill


def test_a_name_without_letters_is_not_asked_for_by_a_prompt_without_any(tmp_path):
    assert (
        chosen(ranker_of([written("🚀", "Ship a release."), *everyday()], tmp_path), "👍") is None
    )


def test_an_empty_library(tmp_path):
    assert ranker_of([], tmp_path).rank("merge the pdf").candidates == ()


@pytest.mark.parametrize(
    ("description", "prompt"),
    [
        ("Erstellt Reisekostenabrechnungen aus Belegen.", "Ich brauche eine Reisekostenabrechnung"),
        ("Pflegt die Urlaubsanträge der Abteilung.", "Urlaubsantrag für meine Abteilung"),
        ("查询员工的考勤打卡记录。", "看看我这周的考勤打卡"),
        ("查询员工的考勤打卡记录。", "看看我這週的考勤打卡"),
        ("查詢員工的考勤打卡記錄。", "看看我这周的考勤打卡"),
        ("社員の勤怠と残業時間を集計する。", "今月の残業時間はどうなってる"),
        ("직원의 근태와 연차를 조회한다.", "내 연차랑 근태 좀 조회해줘"),
        ("查询天气预报和空气质量。", "check the weather for me"),
    ],
)
def test_skills_in_other_languages(tmp_path, description, prompt):
    assert chosen(ranker_of([*everyday(), written("own", description)], tmp_path), prompt) == "own"


@pytest.mark.parametrize(
    ("prompt", "requested"),
    [
        ("Use the invoice skill to merge these PDF files", ["invoice"]),
        ("merge the pdf files, using skill 'ocr'", ["ocr"]),
        ("skill: docker. Merge the pdf files", ["docker"]),
        ("/video-trim the pdf", ["video-trim"]),
        ("merge the pdf with $invoice", ["invoice"]),
        ("load slide-deck and merge the pdf files", ["slide-deck"]),
        ("Use `ocr` here", ["ocr"]),
        ("use the Code Review skill", ["code-review"]),
        ("use the code_review skill, then the pdf skill", ["code-review", "pdf"]),
        ("use the ocr and invoice skills", ["ocr", "invoice"]),
        ("use slide-deck and video-trim", ["slide-deck", "video-trim"]),
        ("why not use the ocr skill?", ["ocr"]),
        ("don't forget to use the ocr skill", ["ocr"]),
        ("it is not working so use the ocr skill", ["ocr"]),
        ("I can't read it. The ocr skill may help", ["ocr"]),
        ("use the pdf, ocr, docker, and invoice skills", ["pdf", "ocr", "docker", "invoice"]),
        ("thanks, use ocr and invoice skills", ["ocr", "invoice"]),
        ("delete the pdf skill", []),
        ("Nutze den Invoice-Skill", ["invoice"]),
        ("请使用ocr技能处理", ["ocr"]),
        ("meeting-notes", ["meeting-notes"]),
        ("the skill review takes place on Monday", []),
        ("how can I improve my review skills", []),
        ("write a new invoice skill", []),
        ("use docker to serve the slides", []),
        ("it is in /docker/data and ./video-trim", []),
        ("fix this:\n```\nuse the invoice skill\n```", []),
    ],
)
def test_explicit_requests(ranker, prompt, requested):
    candidates = ranker.rank(prompt).candidates
    assert [c.name for c in candidates if c.requested] == requested
    assert [c.name for c in candidates[: len(requested)]] == requested


@pytest.mark.parametrize(
    "prompt",
    [
        "merge these PDF files without the pdf skill",
        "Merge these PDF files. Don't use the pdf skill.",
        "merge these PDF files, do not load skill pdf",
        "merge these PDF files but don’t use pdf",
        "merge these PDF files with anything but the pdf skill",
        "merge these PDF files, and I'd rather you didn't rely on the pdf skill",
        "merge these PDF files, the pdf skill is broken",
        "merge these PDF files; the pdf skill should not be used",
        "merge these PDF files without the ocr or pdf skills",
        "use the ocr skill instead of the pdf skill to merge PDF files",
        "PDF Dateien zusammenführen, ohne den pdf Skill",
        "PDF Dateien zusammenführen, aber nutze den PDF-Skill nicht",
        "合并PDF文件，不要使用pdf技能",
    ],
)
def test_a_refused_skill_comes_last(ranker, prompt):
    candidates = ranker.rank(prompt).candidates
    pdf = next(candidate for candidate in candidates if candidate.name == "pdf")
    assert (pdf.refused, pdf.score) == (True, 0)
    assert all(candidate.refused for candidate in candidates[candidates.index(pdf) :])


@pytest.mark.parametrize(
    ("prompt", "skill"),
    [
        ("make a presentation, not an Excel workbook", "slide-deck"),
        ("ship the service to the cluster without Docker images", "kubernetes-deploy"),
        ("make a presentation, no Excel workbook", "slide-deck"),
        ("skip the Excel workbook, just make a presentation", "slide-deck"),
        ("don't build a Docker image, only deploy the service", "kubernetes-deploy"),
        ("make a presentation with anything but Excel charts", "slide-deck"),
        ("make a presentation and leave the pivot tables out", "slide-deck"),
        ("make a presentation, an Excel workbook isn't needed", "slide-deck"),
        ("做一个演示文稿，不要电子表格", "slide-deck"),
        ("エクセルではなくスライドを作って", "slide-deck"),
        ("엑셀 말고 슬라이드를 만들어줘", "slide-deck"),
        ("my docker container is not starting", "docker"),
        ("help, no docker container will start", "docker"),
        ("shrink it without trimming the video clip", "video-trim"),
    ],
)
def test_negated_words_do_not_count(ranker, prompt, skill):
    ranking = ranker.rank(prompt)
    assert [c.name for c in ranking.candidates if c.score >= 20] == [skill]


@pytest.mark.parametrize(
    "exclusion",
    [
        {"description": "Resize and crop images. Do not use for animated GIFs."},
        {"description": "Resize and crop images (not for animated GIFs)."},
        {"description": "Resize and crop images. For animated GIFs, see gif-tools."},
        {"description": "Resize and crop images. For animated GIFs use gif-tools."},
        {"description": "Resize and crop images; use gif-tools for animated GIFs."},
        {"description": "Resize and crop images. Not applicable for animated GIFs."},
        *(
            {"description": f"Resize and crop images{limit}."}
            for limit in (
                *(", except animated GIFs", ", but not animated GIFs", ". Excludes animated GIFs"),
                *(". Never for animated GIFs", ". It can't work with animated GIFs"),
                *(". Not a tool for animated GIFs", ". Unsuitable for animated GIFs"),
                *(". Animated GIFs are out of scope", "; animated GIFs aren't supported"),
                *(". Animated GIFs belong to gif-tools", ". Leave animated GIFs to gif-tools"),
                *("。不處理 animated GIFs", "。animated GIFs は対象外", ". animated GIFs 제외"),
            )
        ),
        {"body": "Resize.\n\nDo **not** use this skill when:\n\n- The user wants animated GIFs"},
        {"extra": "avoid_when: [animated GIFs]\n"},
        {"extra": "metadata:\n  hermes:\n    avoid_when: animated GIFs\n"},
        {"body": "Resize.\n\n## When NOT to use\n\n- Animated GIFs: use gif-tools\n\n## Steps"},
        {"body": "Resize.\n\n**Do not use for:**\n\n- vector art\n- animated GIFs\n\nCrop."},
        {"body": "Resize.\n\n## 不适用场景\n\n- animated GIFs"},
    ],
)
def test_exclusions_count_against_a_skill_and_never_for_it(tmp_path, exclusion):
    fields = {"description": "Resize and crop images.", "body": "Resize.", **exclusion}
    ranker = ranker_of([*everyday(), written("resizer", **fields)], tmp_path)
    assert chosen(ranker, "resize and crop this image") == "resizer"
    assert ranker.rank("animated GIFs", include=["resizer"]).find("resizer").score == 0
    excluded = ranker.rank("resize this animated GIF image")
    assert "animated gifs" in excluded.find("resizer").exclusion.lower()
    assert excluded.best() is None


@pytest.mark.parametrize(
    "body",
    [
        "## Pitfalls\n\n- Animated GIFs lose frames.",
        "Do not use sudo on animated GIFs.",
        "## When not to use\n\n- You have no animated GIFs.",
    ],
)
def test_advice_is_no_exclusion(tmp_path, body):
    ranker = ranker_of([written("resizer", "Resize and crop images.", body)], tmp_path)
    assert chosen(ranker, "resize this animated GIF image") == "resizer"


@pytest.mark.parametrize(
    "description",
    [
        'Repair pictures. Use on "this does not work for animated GIFs".',
        "Repair animated GIFs when they stutter, do not loop or are too large.",
    ],
)
def test_a_symptom_is_no_exclusion(tmp_path, description):
    ranker = ranker_of([written("mender", description)], tmp_path)
    found = ranker.rank("animated GIFs that loop").find("mender")
    assert (found.score > 0, found.exclusion) == (True, "")


@pytest.mark.parametrize(
    ("prompt", "skill"),
    [
        ("make a linear ticket for the crash", "linear"),
        ("search for it in linear", "linear"),
        ("is Linear down", "linear"),
        ("update the notion page", "notion"),
        ("update the linear regression", None),
        ("a linear search is too slow here", None),
        ("the parser has no notion of comments", None),
    ],
)
def test_a_products_name_may_be_an_everyday_word(tmp_path, prompt, skill):
    linear = written("linear", "Create, update and search issues in Linear.")
    notion = written("notion", "Read and edit the pages of a Notion workspace.")
    assert chosen(ranker_of([*everyday(), linear, notion], tmp_path), prompt) == skill


def test_a_question_that_holds_a_whole_name_is_no_trivia(tmp_path):
    weather = written("weather", "Get the current weather and forecast for a city.")
    assert chosen(ranker_of([*everyday(), weather], tmp_path), "what's the weather in Oslo?")


def test_the_action_decides_between_skills_of_one_topic(tmp_path):
    skills = {"alpha": "Write a sales plan for review.", "omega": "Review a sales plan we write."}
    ranker = ranker_of([written(*skill) for skill in skills.items()], tmp_path)
    assert chosen(ranker, "The sales plan is due. Can you critique it?") == "omega"
    assert chosen(ranker, "The sales plan is due. Can you draft it?") == "alpha"


@pytest.mark.parametrize("mark", [", ", "，", "。", "；"])
def test_an_action_opens_a_clause_after_any_scripts_mark(mark):
    assert list(actions(f"看看日志{mark}部署到生产")) == ["deploy"]


def test_an_exclusion_hands_the_prompt_to_another_skill(ranker):
    assert chosen(ranker, "extract the text from the scanned pages of this pdf") == "ocr"


@pytest.mark.parametrize(
    "prompt",
    [
        f"Put this into an Excel workbook:\n{LOG}",
        f"{LOG}\nPut this into an Excel workbook.",
        f"{LOG}\nPut this into an Excel workbook.\n{LOG}",
        f"Put this into an Excel workbook: {LOG[:900].replace(chr(10), ' ')}",
        f"Put this into an Excel workbook\n{TRACE}",
        f"```\n{DESCRIPTIONS['invoice']}\n```\nPut this into an Excel workbook",
        "".join(f"step {n} pulls Docker images to start containers\n" for n in range(99))
        + "Put this into an Excel workbook",
    ],
    ids=["before", "after", "between", "one-line", "traceback", "fence", "plain-lines"],
)
def test_pasted_matter_does_not_drown_the_request(ranker, prompt):
    assert chosen(ranker, prompt) == "spreadsheet"


def test_pasted_matter_speaks_where_the_request_says_nothing(ranker):
    assert ranker.rank(f"what is this?\n{LOG}").candidates[0].name == "kubernetes-deploy"
    assert ranker.rank(LOG).candidates[0].name == "kubernetes-deploy"


def test_a_weight_loses_a_near_tie_but_not_a_clear_lead(tmp_path):
    twins = [written(name, DESCRIPTIONS["invoice"], "Bill.") for name in ("alpha", "omega")]
    ranker = ranker_of([*twins, written("pdf")], tmp_path)
    assert chosen(ranker, "create an invoice") == "alpha"
    assert chosen(ranker, "create an invoice", weights={"alpha": 0.9}) == "omega"
    assert chosen(ranker, "split the pdf of this invoice", weights={"pdf": 0.9}) == "pdf"


def test_a_skill_that_is_not_offered_is_listed_only_if_asked_for(ranker):
    assert ranker.rank("merge the pdf", exclude={"pdf"}).find("pdf") is None
    assert ranker.rank("use the pdf skill", exclude={"pdf"}).find("pdf").requested


def test_only_a_skill_for_another_part_of_the_prompt_adds_enough(tmp_path):
    sibling = written("billing", "Create an invoice for a customer.")
    ranker = ranker_of([*everyday(), sibling], tmp_path)

    def supporting(prompt):
        return {c.name for c in ranker.rank(prompt).candidates[1:] if c.adds >= 24}

    assert supporting("create an invoice for this customer") == set()
    both = "summarize the meeting transcript and build a PowerPoint presentation"
    assert supporting(both) | {chosen(ranker, both)} == {"meeting-notes", "slide-deck"}


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from(
            [*DESCRIPTIONS, "skill", "not", "use", "and", "```", "\n", "技能", "\ud800"]
        )
        | st.text(max_size=8)
    ).map(" ".join)
)
def test_any_prompt_gets_a_sound_ranking(ranker, prompt):
    candidates = ranker.rank(prompt).candidates
    scores = [candidate.score for candidate in candidates]
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[0] <= 100
    assert len({candidate.name for candidate in candidates}) == len(candidates) >= 10
