by_part: second
