import pytest

from captioner.training.encoders import Vgg
from pruning.recipe import RECIPES, RecipeError, read_recipe

SMOKE = (RECIPES / "smoke.toml").read_text()


def test_the_paper_recipe_has_the_paper_s_settings():
    glance = read_recipe("paper").glance
    tuning, full = glance.each_round, Vgg(224).multiply_adds(Vgg.full_widths)
    assert (glance.prune.maps_a_round, glance.prune.evaluations) == (50, 5)
    assert (tuning.batch, tuning.epochs, tuning.encoder_rate, tuning.decoder_rate) == (
        64,
        20,
        5e-5,
        5e-6,
    )
    assert full == pytest.approx(15.35e9, rel=1e-3)
    assert full / glance.prune.multiply_adds == pytest.approx(1.73, abs=0.01)


def test_a_recipe_saved_on_windows_reads_the_same(tmp_path):
    file = tmp_path / "smoke.toml"
    file.write_text(SMOKE, encoding="utf-8-sig", newline="\r\n")
    assert read_recipe(str(file)) == read_recipe("smoke")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SMOKE.replace("maps_a_round", "maps"), "glance.prune.maps: extra"),
        (SMOKE.replace("units = 64", "units = -1"), "decoder.units"),
        (SMOKE.replace("[glance]", "[glance]\ntaught = true"), r"without a \[close\] table"),
        ("format = 2\n" + SMOKE, "format"),
        ("[data\n", "line 1"),
    ],
    ids=["key", "value", "teacher", "format", "syntax"],
)
def test_a_mistake_is_named(text, cause, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(RecipeError, match=cause):
        read_recipe(str(tmp_path / "mine.toml"))


def test_an_unknown_name_lists_the_recipes():
    with pytest.raises(RecipeError, match="paper, shipped, smoke"):
        read_recipe("shiped")
