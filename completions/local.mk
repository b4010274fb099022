bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completions/modball

zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completions/_modball
