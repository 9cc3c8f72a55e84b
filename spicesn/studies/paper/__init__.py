"""The experiments of Mu, Li, Peng, Pan and Li, "Chaotic Time Series Prediction of Echo State Network Based on
Memristor", repeated.
"""
