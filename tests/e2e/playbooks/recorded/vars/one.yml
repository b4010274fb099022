by_part: first
