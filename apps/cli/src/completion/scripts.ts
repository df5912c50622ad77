// The scripts know no command or option. They pass the line to `anabranch completion`, so they cannot
// go stale. Each falls back to file names when it gets no candidates.

export const SCRIPTS = {
  bash: `_anabranch() {
  local line="\${COMP_WORDS[*]:0:COMP_CWORD+1}" candidate
  [[ -n \${COMP_LINE-} ]] && line=\${COMP_LINE:0:\${COMP_POINT:-\${#COMP_LINE}}}
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$candidate")
  done < <(anabranch completion bash --line="$line" --replacing="\${2-\${COMP_WORDS[COMP_CWORD]}}" 2>/dev/null)
}
complete -o default -F _anabranch anabranch`,

  zsh: `#compdef anabranch
_anabranch() {
  local -a candidates
  candidates=(\${(f)"$(anabranch completion zsh --line="\${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)"})
  if (( $#candidates )); then _describe anabranch candidates; else _files; fi
}
if [[ $funcstack[1] == _anabranch ]]; then _anabranch "$@"; else compdef _anabranch anabranch; fi`,

  fish: `function __anabranch_complete
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -l candidates (anabranch completion fish --line="$line" 2>/dev/null)
    if set -q candidates[1]
        printf '%s\\n' $candidates
    else
        __fish_complete_path (commandline --current-token)
    end
end
complete --command anabranch --no-files --arguments '(__anabranch_complete)'`,
};

export type Shell = keyof typeof SCRIPTS;
