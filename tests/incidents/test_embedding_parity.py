"""An image encoder's port that departed from its reference in three ways.

Source: "From Text to Multimodal Routing", by the vLLM Semantic Router team,
https://github.com/vllm-project/vllm-project.github.io/blob/c3a01c4a5807c8d900ae468897e45263373e534e/_posts/2026-05-28-vllm-sr-vision-encoder-hardening.md
"""

from tests.incidents.incident import assumption, check, hypothesis, table

WRONG = "the wrong label ranks first"


def parity(agrees_when):
    return {"agrees": {"number": ">= 0.999", "when": agrees_when}, "drifts": {"number": "< 0.999"}}


MODEL = (
    table("vars", averages="bool", uncentred="bool", bilinear="bool"),
    assumption("fair_probe", "A good encoder passes the probe", "other_encoders", "pass", "input"),
    hypothesis(
        "bad_probe",
        f"images are mislabelled -> no encoder can match them -> scores mislead -> {WRONG}",
        negates="fair_probe",
    ),
    hypothesis(
        "weak_encoder",
        f"the model is small -> it misses detail -> embeddings blur -> {WRONG}",
        predicts={"reference_loader": "fail"},
    ),
    hypothesis(
        "pooling",
        f"the port averages patches -> attention is skipped -> the embedding turns -> {WRONG}",
        when="averages",
        falsifier=["both_paths", "model_after_two_patches"],
        predicts={"pooling_code": "differs"},
    ),
    hypothesis(
        "normalisation",
        f"pixels stay in 0..1 -> inputs are off centre -> the embedding turns -> {WRONG}",
        when="uncentred",
        falsifier=["both_paths", "model_after_two_patches"],
        predicts={"pixel_code": "differs"},
    ),
    hypothesis(
        "resizing",
        f"another filter resizes -> pixels differ a little -> the embedding drifts -> {WRONG}",
        when="bilinear",
        falsifier=["both_paths", "preprocessing_after_two_patches"],
    ),
    check("other_encoders", "experiment", ["pass", "fail"]),
    check("reference_loader", "experiment", ["pass", "fail"], otherwise="pass"),
    check(
        "both_paths",
        "reproduction",
        {
            "apart": {"match": "apart", "when": "averages or uncentred or bilinear"},
            "together": {},
        },
    ),
    check("pooling_code", "repo-code", ["differs", "same"], otherwise="same"),
    check("pixel_code", "repo-code", ["differs", "same"], otherwise="same"),
    check("preprocessing_after_two_patches", "experiment", parity("not bilinear")),
    # A patch to a part that was right would break the agreement.
    check("model_after_two_patches", "experiment", parity("averages and uncentred")),
)


def test_three_causes_that_add_up_are_accepted_only_together(case):
    case.do('open wrong-labels --symptom "Images get the wrong category" --kind numeric')
    case.do('scope --layer metric --query "the 11-image probe"')
    case.captures("probe", "9 of 11 wrong", "--for symptom --source live-api")
    case.modelled(*MODEL)

    case.sees("other_encoders", "pass")
    assert case.statuses["bad_probe"] == "rejected"
    assert case.statuses["weak_encoder"] != "rejected", "that changed the model and the loader"
    case.sees("reference_loader", "pass")
    assert case.statuses["weak_encoder"] == "rejected"
    case.sees("both_paths", "reference 0.7204, deployed 0.1576: apart")

    # Reading code suggests two causes, and proves neither.
    case.sees("pooling_code", "differs")
    case.sees("pixel_code", "differs")
    case.weighs("The weights differ. No: both paths load the same model")
    assert case.candidates == ["normalisation", "pooling", "resizing"]
    case.do("accept pooling", 1)

    case.sees("preprocessing_after_two_patches", "0.990145")
    case.do("accept pooling normalisation", 1)
    assert case.candidates == ["resizing"]
    assert {"TC18", "X2"} <= set(case.failing), "the code that was read says there is more"
    case.do("accept resizing", 1)
    assert "rejected" not in (case.statuses["pooling"], case.statuses["normalisation"])

    case.sees("model_after_two_patches", "0.999989")
    assert case.status["solver"] == "needs-more-causes"
    assert case.candidates == ["normalisation + pooling + resizing"]
    assert case.failing == ["TC26"]
    case.captures(
        "corpus",
        "20 of 20 images agree; the worst cosine is 0.999557",
        "--source experiment --computation-method exact-local --residual 0.05%",
    )
    case.do("accept")
    assert case.verdict == ("accepted", ["normalisation", "pooling", "resizing"], [])
    assert "0.05%" in case.report
