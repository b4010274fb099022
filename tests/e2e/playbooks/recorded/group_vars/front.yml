tier: front from group_vars
layer: group_vars
