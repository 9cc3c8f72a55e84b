"""The names of the files in a folder of results."""

RESULTS = "results.json"  # written last, so a folder that has it is complete
REPORT, DESIGN, ARRAYS, DECK = "report.html", "design.toml", "arrays.npz", "circuit.cir"
DEVICES, ROWS, NGSPICE_LOG, VERIFICATION = "devices.csv", "results.csv", "ngspice.log", "verify.json"
CASES, VERIFIED_CASES = "cases.jsonl", "verify-cases.jsonl"

DEVICE_FILES = (RESULTS, REPORT, DESIGN)
STUDY_FILES = (*DEVICE_FILES, ROWS)
RUN_FILES = (*DEVICE_FILES, ARRAYS, DECK, DEVICES, NGSPICE_LOG)
RESULT_FILES = (*RUN_FILES, ROWS, VERIFICATION)
