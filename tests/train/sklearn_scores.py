"""Prints the values of scikit-learn that metrics.cpp holds, for the same made-up rows."""

import numpy as np
from sklearn import metrics
from sklearn.utils.class_weight import compute_sample_weight

row, column = np.indices((60, 4))
scores = (row * (7 + 4 * column) + column) % 13 - 6.0 + column / 8
answers = 1.0 * ((row * row + 3 * column) % 7 + scores > 5)
answers[:, 3] = 0
known = (row + column) % 5 > 0
classes = (row[:, 0] ** 2 // 3) % 3
tasks = [(answers[known[:, k], k], scores[known[:, k], k]) for k in range(3)]

print("ROC AUC", np.mean([metrics.roc_auc_score(*task) for task in tasks]))
print("precision", np.mean([metrics.average_precision_score(*task) for task in tasks]))
print("macro F1", metrics.f1_score(classes, scores.argmax(1), average="macro"))
print("absolute error", metrics.mean_absolute_error(answers, scores))
print("RMSE", metrics.root_mean_squared_error(answers.ravel(), scores.ravel()))
# Hits@k is the true positive rate at the lowest threshold that passes fewer than k negatives.
false, true, _ = metrics.roc_curve(answers[:, 0], scores[:, 0], drop_intermediate=False)
passed = np.rint(false * (answers[:, 0] == 0).sum())
print("hits", [float(true[passed < k].max()) for k in (1, 4, 100)])
weights = compute_sample_weight("balanced", classes)
chances = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
print("weighted loss", metrics.log_loss(classes, chances, sample_weight=weights, labels=range(4)))
print("first weight", weights[0])
