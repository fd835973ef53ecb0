"""Print what the C++ and C examples print, from their file, which must hold Python's fit."""

import ensel

loaded = ensel.load("ensemble.json")
held_out = {"tree": [0.5, 0.9, 0.1, 0.6, 0.9], "net": [0.1, 0.5, 0.4, 0.9, 0.7], "coin": [0.5] * 5}
assert loaded.members == ensel.auto_select(held_out, [0, 1, 0, 1, 1], "brier").members

for name, weight in loaded.members.items():
    print(f"{name}: {weight:g}")
print(f"new row: {loaded.predict({'tree': [0.8], 'net': [0.6], 'coin': [0.5]})[0]:g}")
