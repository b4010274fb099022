other: from the role's vars
