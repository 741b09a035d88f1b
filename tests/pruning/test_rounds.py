import pytest

from captioner.errors import EarsightError
from pruning.cost import Prices, map_costs
from pruning.cut import surviving
from pruning.rounds import Pruning, prune

QUICK = {"maps_a_round": 12, "pool": 12, "evaluation_photos": 4, "oracle_photos": 2}


@pytest.fixture
def trained(trained):
    trained.encoder.full_widths = tuple(trained.encoder.widths)
    return trained


@pytest.mark.parametrize("ranking", ["single", "overlap", "overlap-oracle"])
def test_rounds_reach_the_target_and_record_the_original_maps(ranking, trained, corpus, lessons):
    encoder = trained.encoder
    biases = [encoder.layer(block).bias.clone() for block in range(13)]
    target, tuned = 0.6 * encoder.multiply_adds(encoder.widths), []
    settings = Pruning(
        multiply_adds=target,
        ranking=ranking,
        width_multiple=2,
        layer_share=0.2,
        least_share=0.5,
        cost=Prices(),
        **QUICK,
    )
    prune(trained, corpus.photos, lessons, settings, tuned.append)

    rounds = trained.provenance.rounds
    assert len(tuned) == len(rounds) > 1
    assert rounds[-1].multiply_adds <= target < rounds[-2].multiply_adds
    assert {each.ranking for each in rounds} == {ranking}
    assert all(width % 2 == 0 and width >= 8 for width in encoder.widths)
    for block, numbers in enumerate(surviving(encoder, trained.provenance)):
        assert encoder.layer(block).bias.tolist() == biases[block][numbers].tolist()


def test_a_target_out_of_reach_is_an_error_and_not_an_endless_loop(trained, corpus, lessons):
    settings = Pruning(multiply_adds=1, ranking="single", least_share=15 / 16, **QUICK)
    with pytest.raises(EarsightError, match="out of reach"):
        prune(trained, corpus.photos, lessons, settings, lambda network: None)
    assert trained.encoder.widths == [15] * 13


def test_a_map_costs_its_own_filter_and_the_weights_that_read_it(trained):
    costs = map_costs(trained.encoder, Prices())
    assert (costs[0], costs[-1]) == (32 * 32 * 9 * (3 + 16), 2 * 2 * 9 * 16)
