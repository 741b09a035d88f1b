"""A recipe that follows another, with drawn photos."""

from captioner.training.staging import staged_photos
from pruning.recipe import RECIPES, read_recipe
from pruning.run import Run


def test_drawn_photos_are_seeded_and_labelled(corpus, tmp_path):
    first, second = (staged_photos(corpus.photos, 8, "own", tmp_path / name) for name in "ab")
    assert [p.path.read_bytes() for p in first] == [p.path.read_bytes() for p in second]
    assert len({photo.path.read_bytes() for photo in first}) == 8
    assert all(photo.nouns[0] in photo.captions[0] for photo in first)


def test_a_recipe_trains_on_from_the_one_before_it_and_learns_new_nouns(shapes, tmp_path):
    text = (RECIPES / "smoke.toml").read_text().replace("most_steps = 60", "most_steps = 2")
    text = text.replace("multiply_adds = 3.0e8", "rounds = 1\nranking = 'single'")
    (tmp_path / "first.toml").write_text(text)
    text = text.replace("rounds = 1", "rounds = 2").replace("[data]", "[data]\ndrawn_photos = 8")
    (tmp_path / "second.toml").write_text(f"after = 'first.toml'\n{text}")
    recipe = read_recipe(str(tmp_path / "second.toml"))
    trained = Run.begin(tmp_path / "trained", recipe, [shapes], None)
    glance = trained.branch(tmp_path / "run", "random", None).glance()
    assert trained.folder.result() == tmp_path / "trained/before/unpruned.safetensors"
    assert [each.ranking for each in glance.provenance.rounds] == ["random"] * 2
    before = Run.open(tmp_path / "run/before").glance()
    assert glance.provenance.rounds[:-1] == before.provenance.rounds != []
    assert glance.vocabulary.nouns == [
        *before.vocabulary.nouns,
        "book",
        "cover",
        "label",
        "paper",
        "screen",
    ]
