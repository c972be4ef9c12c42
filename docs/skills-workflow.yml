# Copy this to .github/workflows/skills.yml in a repository that keeps its skills in skills/.
#
# Repository variables:
#   SKILLMILL_REPOSITORY, SKILLMILL_REVISION  the git address and the commit to build skillmill from
#   SKILLMILL_MODEL_URL, SKILLMILL_MODEL      the model that runs and judges the evals
# Secret:
#   SKILLMILL_MODEL_KEY  without it, as in a pull request from a fork, skills are only validated and scanned
name: Skills

on:
  pull_request:
  release:
    types: [published]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      SKILLS: skills
      MAX_TOKENS: 5000000
      HAS_KEY: ${{ secrets.SKILLMILL_MODEL_KEY != '' }}
      # Empty for a release, which takes in every skill.
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: ~/skillmill
          key: skillmill-${{ runner.os }}-${{ runner.arch }}-${{ vars.SKILLMILL_REVISION }}
      - name: Build skillmill
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          REPOSITORY: ${{ vars.SKILLMILL_REPOSITORY }}
          REVISION: ${{ vars.SKILLMILL_REVISION }}
          SQLX_OFFLINE: "true"
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --no-default-features --root ~/skillmill --git "$REPOSITORY" --rev "$REVISION"
      # Saved at once, so that a blocked skill does not cost the next run a build.
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/skillmill
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - run: echo "$HOME/skillmill/bin" >>"$GITHUB_PATH"

      - name: Validate
        run: skillmill validate "$SKILLS" ${BASE:+--changed-since "$BASE"}
      - name: Scan
        if: ${{ !cancelled() }}
        run: skillmill scan "$SKILLS" ${BASE:+--changed-since "$BASE"}

      # --fresh, since results that were committed could have been edited.
      - name: Run the evals
        id: evals
        if: env.HAS_KEY == 'true'
        env:
          SKILLMILL_MODEL_URL: ${{ vars.SKILLMILL_MODEL_URL }}
          SKILLMILL_MODEL: ${{ vars.SKILLMILL_MODEL }}
          SKILLMILL_MODEL_KEY: ${{ secrets.SKILLMILL_MODEL_KEY }}
        run: |
          released=$(git describe --tags --abbrev=0 HEAD^ 2>/dev/null || true)
          skillmill evals run "$SKILLS" --fresh --max-tokens "$MAX_TOKENS" \
            ${BASE:+--changed-since "$BASE"} ${released:+--released "$released"}
      - name: Gate
        if: env.HAS_KEY == 'true'
        run: skillmill gate "$SKILLS" ${BASE:+--changed-since "$BASE"}
      - name: Package
        if: env.HAS_KEY == 'true' && github.event_name == 'release'
        run: |
          skillmill registry "$SKILLS" --out dist/registry.json
          skillmill package "$SKILLS" --out dist

      - name: Report
        if: ${{ !cancelled() && steps.evals.outcome != 'skipped' }}
        run: skillmill evals report "$SKILLS" ${BASE:+--changed-since "$BASE"} --out dist/report.html
      - if: ${{ !cancelled() && steps.evals.outcome != 'skipped' }}
        uses: actions/upload-artifact@v4
        with:
          name: skills
          path: dist
