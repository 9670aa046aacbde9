"""The stages of a run, and the learners that run them: for a network, a master and a shark."""

from bidzoo_training.stages._budget import Budget
from bidzoo_training.stages._crowd import Crowd
from bidzoo_training.stages._first_weights import first_network, inheriting, init_network
from bidzoo_training.stages._induction import Induction, spending
from bidzoo_training.stages._learner import Learner, Progress
from bidzoo_training.stages._master_learner import MasterLearner
from bidzoo_training.stages._shark_learner import SharkLearner
