# Record R's draws on random requests: Rscript record_draws.R SEED CASES > draws.jsonl
arguments <- as.integer(commandArgs(TRUE))
for (case in seq_len(arguments[2])) {
  seed <- arguments[1] * 10000 + case
  set.seed(-seed, sample.kind = "Rejection")
  kind <- sample(c("Rejection", "Rounding"), 1)
  n <- sample(c(1:9, 200, 201, 260, 2^15, 2^15 + 1, 2^16 + 1, 1e7 + 1, 2^31 - 1, 2^31 + 5, 2^40 + 1, 4e15), 1)
  replace <- runif(1) < 0.5
  prob <- if (n < 300 && runif(1) < 0.7) replace(sample(0:sample(c(2, 50), 1), n, TRUE), 1, 1)
  size <- sample(0:(if (replace) 20 else min(20, if (is.null(prob)) n else sum(prob > 0))), 1)
  suppressWarnings(set.seed(seed, sample.kind = kind))
  want <- c(sample.int(n, size, replace, prob) - 1, runif(3, c(0, 1, -2), 1), rnorm(3, 1:2, c(2, 0, 0.1)))
  cat(jsonlite::toJSON(list(seed = seed, kind = kind, n = sprintf("%.0f", n), size = size, replace = replace,
                            prob = if (!is.null(prob)) I(prob), want = sprintf("%a", want)),
                       auto_unbox = TRUE, null = "null"), "\n", sep = "")
}
