base_default: from base
colour: base default
