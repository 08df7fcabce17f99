# Copy this into .gitlab-ci.yml, and bench.sh to your repository's root. The runner needs `twinbench`.
bench:
  script:
    # In a merge request CI_COMMIT_BEFORE_SHA is all zeros, so its base stands in.
    - earlier=${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}
    - ./bench.sh stand/suite.toml "$CI_COMMIT_SHORT_SHA" "$(echo "$earlier" | cut -c 1-8)"
  # Earlier builds, for `diff` and `history`: the default branch's, and this branch's own.
  # To share the first, turn off "Use separate caches for protected branches" in the CI/CD settings.
  cache:
    - key: bench-$CI_DEFAULT_BRANCH
      paths: [results/]
      policy: pull
    - key: bench-$CI_COMMIT_REF_SLUG
      paths: [results/]
      when: always
  artifacts:
    when: always
    paths: [results/$CI_COMMIT_SHORT_SHA/, results/history.html]
    reports:
      junit: results/junit.xml
