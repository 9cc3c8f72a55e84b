"""What every other part needs: errors, units, validated keys, random streams."""
