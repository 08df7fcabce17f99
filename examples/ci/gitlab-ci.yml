# Copy this into .gitlab-ci.yml, and bench.sh to your repository's root. The runner needs `twinbench`.
bench:
  script:
    - ./bench.sh stand/suite.toml "$CI_COMMIT_SHORT_SHA" "$(echo "$CI_COMMIT_BEFORE_SHA" | cut -c 1-8)"
  # Earlier builds, for `diff` and `history`.
  cache:
    key: bench-$CI_COMMIT_REF_SLUG
    paths: [results/]
    when: always
  artifacts:
    when: always
    paths: [results/$CI_COMMIT_SHORT_SHA/, results/history.html]
    reports:
      junit: results/junit.xml
