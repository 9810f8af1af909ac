import io

import numpy as np
import pytest

from models.driving.policy import shipped_policy as driving_policy
from models.signals.experience import DELAY_UNIT_S, Decision, Experience, Settings, transitions
from models.signals.policy import ACTIONS, FEATURES, SignalPolicy, shipped_policy


def test_it_learns_an_action_whose_reward_comes_a_step_later():
    from models.signals.ddpg import Ddpg

    # The first feature says which step it is. The first step's action sets the second's other feature.
    random, count = np.random.default_rng(0), 2000
    action = random.uniform(-1, 1, (2 * count, ACTIONS))
    features = np.zeros((2 * count, FEATURES))
    features[count:, 0], features[count:, 1] = 1, action[:count, 0]
    reward = -features[:, 0] * (features[:, 1] - 0.5) ** 2
    prior = np.zeros_like(action)
    settings = Settings(actor_rate=1e-3, target_rate=0.05, batch=64, critic_first_steps=300, restraint=0.0)
    ddpg = Ddpg(SignalPolicy.untrained(0, residual=True), settings, 0)
    ddpg.replay.add(
        Experience(features, prior, action, reward, 1 - features[:, 0], np.roll(features, count, 0), prior)
    )
    for _ in range(25):
        ddpg.learn()
    assert np.tanh(ddpg.policy.output(features[0]))[0] == pytest.approx(0.5, abs=0.15)


def test_a_steady_delay_is_worth_the_same_however_often_decisions_come():
    def worth(times_s):
        nothing = np.zeros(1, np.float32)
        steps = transitions([Decision(at, nothing, nothing, nothing, 3.0 * at) for at in times_s], Settings())
        return steps.reward @ np.cumprod([1, *steps.discount[:-1]])

    every_second = -3 * sum(Settings().discount ** second for second in range(30)) / DELAY_UNIT_S
    assert worth(range(31)) == pytest.approx(every_second, rel=1e-4)
    assert worth([0, 1, 12, 13, 30]) == pytest.approx(every_second, rel=1e-4)


def test_a_stored_policy_acts_the_same():
    features = np.random.default_rng(0).random(FEATURES, np.float32)
    again = SignalPolicy.from_bytes(shipped_policy().to_bytes())
    assert again.output(features).any()
    assert (again.output(features) == shipped_policy().output(features)).all()


def test_other_files_are_no_signal_policy():
    pickled = io.BytesIO()
    np.savez(pickled, version=np.array([{}]))
    for stored in (
        b"",
        b"text",
        pickled.getvalue(),
        driving_policy().to_bytes(),
        shipped_policy().to_bytes()[:-9],
    ):
        with pytest.raises(ValueError, match="not a signal policy"):
            SignalPolicy.from_bytes(stored)
