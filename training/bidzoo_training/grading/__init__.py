"""A master's judgement put to use: the grade of a move, and advice. None of it needs PyTorch."""

from bidzoo_training.grading._advice import Advice, advise
from bidzoo_training.grading._grades import Grades, Judge, grade, load_judge

__all__ = ["Advice", "Grades", "Judge", "advise", "grade", "load_judge"]
