"""Answers that share no code with the product."""

import numpy as np


def esn_states(weights, w_in, bias, leak, inputs, noise=None, inside=False):
    x, states = np.zeros(len(bias)), []
    for step, u in enumerate(np.reshape(inputs, (len(inputs), -1))):
        jolt = 0 if noise is None else noise[step]
        drive = weights @ x + np.reshape(w_in, (len(bias), -1)) @ u + bias
        x = (1 - leak) * x + leak * np.tanh(drive + inside * jolt) + (not inside) * jolt
        states.append(x)
    return np.array(states)


def nodal_solve(resistances, row_wire, column_wire, volts):
    """Kirchhoff's current law at every crosspoint, in extended precision. Returns currents and both node voltages."""
    rows, columns = resistances.shape
    top = np.arange(rows * columns).reshape(rows, columns)
    bottom = top + top.size
    matrix, source = np.zeros((2 * top.size, 2 * top.size), np.longdouble), np.zeros(2 * top.size, np.longdouble)

    def join(a, b, ohms):
        matrix[np.ix_([a, b], [a, b])] += np.array([[1, -1], [-1, 1]]) / np.longdouble(ohms)

    for j, k in np.ndindex(rows, columns):
        join(top[j, k], bottom[j, k], resistances[j, k])
        if k:
            join(top[j, k - 1], top[j, k], row_wire)
        if j:
            join(bottom[j - 1, k], bottom[j, k], column_wire)
    matrix[top[:, 0], top[:, 0]] += 1 / np.longdouble(row_wire)
    matrix[bottom[-1], bottom[-1]] += 1 / np.longdouble(column_wire)
    source[top[:, 0]] = volts / np.longdouble(row_wire)
    nodes, inverse = np.zeros_like(source), np.linalg.inv(matrix.astype(float))
    for _ in range(3):
        nodes += inverse @ (source - matrix @ nodes).astype(float)
    return (nodes[bottom[-1]] / column_wire).astype(float), nodes[top].astype(float), nodes[bottom].astype(float)
