from twin.demo.site import LAB, demo_identity
from twin.plan.options import PlanOptions

RELEASED_LAB = "4b59acd3ec26"


def test_the_demo_of_an_earlier_release_is_known_again_and_another_crop_is_not():
    assert demo_identity(LAB, PlanOptions()) == RELEASED_LAB
    assert demo_identity(LAB, PlanOptions(crop=(0, 0, 9, 9))) != RELEASED_LAB
