"""What commands print: a model of a report, a builder for each kind of answer, and the formats."""
