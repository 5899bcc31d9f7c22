import numpy as np

from chameleon_trainer.recipe.lessons import Lessons


def test_only_heavy_benign_rows_are_tempered():
    malicious, weights = np.array([False, False, False, True]), np.float32([0.3, 30, 3000, 3000])
    lessons = Lessons(np.zeros((4, 1), np.float32), malicious, weights, np.zeros(4, np.int32))
    np.testing.assert_allclose(lessons.tempered, [0.3, 30, 300, 3000], rtol=1e-6)
