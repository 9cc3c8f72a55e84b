"""What every study is made of: one life of a chip, its checks, many cases at once, and how they are judged."""
