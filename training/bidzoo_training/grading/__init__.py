"""A master's judgement put to use: the grade of a move. None of it needs PyTorch."""

from bidzoo_training.grading._grades import Grades, Judge, grade, load_judge

__all__ = ["Grades", "Judge", "grade", "load_judge"]
