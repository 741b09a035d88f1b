import numpy as np
import pytest
import torch

from captioner.training.features import squares
from pruning.scores import Sample, by_layer, masked, oracle_scores, taylor_score, taylor_scores


@pytest.fixture
def sample(corpus, lessons):
    rows = list(lessons)[:6]
    pixels = squares([corpus.photos[row] for row in rows], 32)
    return Sample(torch.tensor(pixels), [lessons[row] for row in rows])


def test_taylor_score_matches_a_hand_computed_case():
    # Two examples, two maps, two positions.
    activation = torch.tensor([[[1.0, 2], [3, 1]], [[2, 0], [1, 1]]])
    gradient = torch.tensor([[[2.0, 1], [1, -3]], [[-4, 9], [6, 10]]])
    # Map 0: |(2 + 2) / 2| = 2 and |(-8 + 0) / 2| = 4, mean 3.
    # Map 1: |(3 - 3) / 2| = 0 and |(6 + 10) / 2| = 8, mean 4. The layer's norm is 5.
    assert taylor_score(activation, gradient, 1).tolist() == pytest.approx([0.6, 0.8])
    assert taylor_score(activation.mT, gradient.mT, 2).tolist() == pytest.approx([0.6, 0.8])


def test_taylor_scores_follow_the_true_change_in_loss(trained, sample, full_precision):
    def ranks(scores):
        return scores.reshape(13, 16).argsort(1).argsort(1).ravel()

    # Wrong captions, so that the loss has a slope: at a minimum every first-order term is zero.
    wrong = Sample(sample.pixels[:1], sample.lessons[1:2])
    truth = oracle_scores(trained, wrong, np.arange(13 * 16))
    assert np.corrcoef(ranks(taylor_scores(trained, wrong)), ranks(truth))[0, 1] > 0.5


def test_the_oracle_equals_a_whole_forward_pass_for_each_trial(trained, sample, full_precision):
    maps, expected = np.array([200, 3, 77, 40]), []
    with torch.no_grad():
        whole = sample.loss(trained, trained.encoder(sample.pixels))
        for one in maps.tolist():
            with masked(trained.encoder, one // 16, [one % 16]):
                loss = sample.loss(trained, trained.encoder(sample.pixels))
            expected.append(abs(loss - whole).item())
    assert len(set(expected)) == 4
    assert oracle_scores(trained, sample, maps) == pytest.approx(expected, abs=1e-6)


def test_maps_are_numbered_layer_after_layer():
    assert by_layer(np.array([5, 0, 2]), [2, 3, 1, 2]) == [[0], [0], [0], []]
