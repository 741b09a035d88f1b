import numpy as np
import pytest
import torch

from captioner.training import recovery, trainer, winograd
from captioner.training.augment import head_worn
from captioner.training.batch_norm import batch_normalised
from captioner.training.decoding import fit_decoder
from captioner.training.features import cached_features, squares
from captioner.training.lessons import Lesson, caption_loss
from captioner.training.muon import Muon
from captioner.training.recovery import Recovery, recover, seen_through
from captioner.training.rollout import Reinforcement, reinforce, roll_out, taught_by
from captioner.training.trainer import Schedule


def test_a_killed_run_resumes_to_the_same_weights(
    new_network, corpus, lessons, tmp_path, monkeypatch
):
    teachers = {"teacher": np.random.default_rng(0).normal(size=(60, 10, 8)).astype(np.float16)}
    settings = Recovery(
        epochs=1.5,
        batch=12,
        encoder_rate=0.01,
        encoder_optimiser="muon",
        batch_norm=True,
        teachers={"teacher": (1, 0.5)},
    )

    def weights(name):
        network = new_network()
        recover(network, corpus.photos, lessons, teachers, settings, tmp_path / name)
        return network.state_dict()

    unbroken, steps, real = weights("unbroken"), [], recovery.lesson_losses

    def killed_at_the_fourth(*arguments):
        steps.append(1)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(trainer, "SAVE_EVERY_S", -1)
    monkeypatch.setattr(recovery, "lesson_losses", killed_at_the_fourth)
    with pytest.raises(KeyboardInterrupt):
        weights("broken")
    torch.testing.assert_close(weights("broken"), unbroken, atol=0, rtol=0)
    assert len(steps) == 7  # six steps, and the one that was killed


def test_batching_does_not_change_a_caption_s_loss(trained, full_precision):
    regions = torch.randn(20, 5, 16, generator=torch.Generator().manual_seed(0))
    lessons = [
        Lesson([(0, [2 + photo % 5] * (1 + photo % 4))] * (1 + photo % 3), [])
        for photo in range(20)
    ]
    sight = trained.decoder.see(regions)
    alone = [caption_loss(trained.decoder, sight.of([i]), [lessons[i]]).item() for i in range(20)]
    weights = [len(each.sentences) ** 0.5 * len(each.sentences[0][1]) for each in lessons]
    together = caption_loss(trained.decoder, sight, lessons).item()
    assert together == pytest.approx(np.average(alone, weights=weights), rel=1e-4)


def test_borrowing_batch_normalisation_changes_no_direction(trained, corpus):
    pixels = torch.tensor(squares(corpus.photos[:16], 32))

    def directions():
        return torch.nn.functional.normalize(trained.encoder(pixels), dim=-1)

    before = directions()
    with batch_normalised(trained.encoder, pixels):
        torch.testing.assert_close(directions(), before, atol=1e-4, rtol=0)
    torch.testing.assert_close(directions(), before, atol=1e-4, rtol=0)


@pytest.mark.parametrize("seed", range(8))
def test_a_teacher_s_regions_follow_the_augmented_view(seed):
    y, x = np.mgrid[:64, :64] * 2  # dim, so that relighting clips nothing
    picture = np.dstack([x, y, x]).astype(np.uint8)
    view, frame = head_worn(picture, 16, np.random.default_rng(seed))
    teacher = torch.tensor(picture).float().view(1, -1, 3)
    regions = torch.cat([teacher[:, :1], teacher], 1)
    moved = seen_through(regions, torch.tensor(frame[None]), 1 + 16 * 16)[0, 1:].numpy()
    for channel in (0, 1):
        assert np.corrcoef(moved[:, channel], view[..., channel].ravel())[0, 1] > 0.98


def test_rewards_raise_the_chance_of_the_right_sentence(
    trained, new_network, corpus, lessons, tmp_path
):
    decoder, rows = new_network().decoder, list(lessons)
    views = [cached_features(trained.encoder, corpus.photos, tmp_path / "features.npy")]
    fit_decoder(
        decoder, views, lessons, Schedule(epochs=10, batch=16, decoder_rate=0.01), tmp_path / "fit"
    )

    def share_right():
        torch.manual_seed(0)
        said, _ = roll_out(decoder, decoder.see(torch.tensor(views[0][rows]).float()), 0, 10)
        return np.mean(
            [words == lessons[rows[i // 10]].sentences[0][1] for i, words in enumerate(said)]
        )

    before = share_right()
    settings = Reinforcement(epochs=12, batch=16, decoder_rate=0.003, styles=["shapes"])
    reinforce(decoder, views, lessons, [0], settings, tmp_path / "reinforce")
    assert share_right() > before + 0.1


def test_a_teacher_labels_only_photos_that_lack_the_wearer_s_style(
    trained, corpus, lessons, tmp_path
):
    features = cached_features(trained.encoder, corpus.photos, tmp_path / "features.npy")
    taught = taught_by(trained.decoder, features, {0: Lesson([(1, [2, 0])], []), 1: lessons[1]})
    assert taught == {
        0: Lesson([(1, [2, 0]), *lessons[0].sentences], lessons[0].nouns),
        1: lessons[1],
    }


def test_a_share_of_the_reward_s_change_can_be_kept(
    trained, new_network, corpus, lessons, tmp_path
):
    views = [cached_features(trained.encoder, corpus.photos, tmp_path / "features.npy")]

    def change(kept):
        decoder = new_network().decoder
        before = decoder.embed.weight.clone()
        settings = Reinforcement(epochs=1, batch=16, styles=["shapes"], kept=kept)
        reinforce(decoder, views, lessons, [0], settings, tmp_path / f"{kept}")
        return decoder.embed.weight - before

    whole = change(1)
    assert whole.abs().max() > 1e-3
    torch.testing.assert_close(change(0.25), whole / 4)


def test_frozen_blocks_do_not_learn(new_network, corpus, lessons, tmp_path):
    network, before = new_network(), new_network().encoder
    settings = Recovery(epochs=0.5, batch=12, encoder_rate=0.01, frozen_blocks=2)
    recover(network, corpus.photos, lessons, {}, settings, tmp_path / "state")
    same = [torch.equal(network.encoder.layer(i).weight, before.layer(i).weight) for i in range(4)]
    assert same == [True, True, False, False]
    assert all(weights.requires_grad for weights in network.parameters())


def test_muon_steps_as_torch_s_own_does():
    torch.manual_seed(0)
    filters = torch.randn(8, 6, 3, 3).to(memory_format=torch.channels_last)
    start = filters.permute(0, 2, 3, 1).flatten(1).clone()
    matrix = start.clone()
    both = Muon([filters], 0.1), torch.optim.Muon([matrix], 0.1, weight_decay=0.02, momentum=0.9)
    for _ in range(3):
        filters.grad = torch.randn_like(filters)
        matrix.grad = filters.grad.permute(0, 2, 3, 1).flatten(1).clone()
        for optimiser in both:
            optimiser.step()
    error = filters.permute(0, 2, 3, 1).flatten(1) - matrix
    assert error.norm() < 0.05 * (matrix - start).norm()


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize(("height", "width"), [(16, 24), (18, 24)])
def test_the_fast_convolution_gives_the_plain_one_s_sums_and_gradients(
    bias, height, width, monkeypatch
):
    monkeypatch.setattr(winograd, "NATIVE_BFLOAT16", False)
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(64, 10, 3, padding=1, bias=bias)
    flow = torch.randn(3, 64, height, width, requires_grad=True)

    def results(sums):
        return sums, *torch.autograd.grad(sums.sin().mean(0).sum(), (flow, *layer.parameters()))

    fast, plain = results(winograd.convolve(layer, flow)), results(layer(flow))
    torch.testing.assert_close(fast, plain, atol=1e-3, rtol=1e-3)
    assert torch.equal(fast[0], plain[0]) == (height == 18)  # which tiles do not fit
