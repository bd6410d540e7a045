# Records R's label and value for each expression: Rscript tests/formula/record.R
library(splines)
library(survival)
icuSetCollate(locale = "en_US")
d <- data.frame(
  x = c(-2.5, 0, NA, 0.15, 2.675, 7, 12, 1000, 3, 3),
  u = c(1.5, 9, 4, 0.2, 6, 7.25, 2, 3, 8, 5),
  n = c(1, 2, 1, 2, 2, 1, NA, 2, 1, 1),
  b = c(TRUE, FALSE, TRUE, NA, FALSE, TRUE, NA, FALSE, TRUE, TRUE),
  g = c("b", "B", "a", NA, "A", "a b", "_z", "10", "9", "a"),
  o = ordered(c("lo", "hi", "mid", "lo", NA, "hi", "hi", "mid", "lo", "lo"), c("lo", "mid", "hi", "top"))
)
expressions <- r"---(
-x^2 + 2^-u * 3 - u/2/4
2^3^n
x %% 3 + -u %% 2 + x %/% 2
u * 3 %% 2
x > 0 & b
x > 0 | b
!x > 2 & u < 8 | b
x %in% c(3, 7, NA)
n %in% -1:1
g %in% c('a', "B")
o %in% 'hi'
g == 'a'
g != "a b"
g < 'b'
o >= 'mid'
o == 'top'
b + b * 1e5 + 0.0001 + 123456.7
is.na(x) + is.finite(log(x))
ifelse(b, x, -u)
ifelse(x > 2, 'high', 'Low')
ifelse(x > 2, 'high', NA)
ifelse(b, g, 'other')
pmin(x, u, 4)
pmax(x, n, na.rm = TRUE)
log(x) + log(u, 2) + log(u, base = 3) + log1p(u) + log10(u)
sqrt(x) + exp(-u) + abs(x) + sign(x)
floor(x) + ceiling(x) * 10 + trunc(x) * 100
round(x) + round(x, 1) + round(x, digits = 2) + signif(x, 2)
sin(u) + acos(1/10 * u) + tanh(x) + atan2(x, u) + gamma(u) + lgamma(u) + plogis(x)
x - mean(x)
x - mean(x, na.rm = T)
(u - median(u))/sd(u) + var(u) + IQR(u) + mad(u)
u/max(u, 20) + min(x, na.rm = TRUE) + sum(u) + prod(u) + length(x) + pi
u > quantile(u, 0.3)
factor(x)
factor(b)
factor(g)
factor(o)
as.factor(o)
factor(n, labels = c('one', 'two'))
factor(x, levels = c(7, 3, 99))
factor(g, c('a', 'A', 'b'), c('x', 'x', 'y'))
ordered(n)
factor(u > 4, ordered = TRUE)
as.numeric(o)
as.numeric(factor(g))
as.numeric(g)
as.numeric(as.character(factor(x)))
as.integer(x)
as.logical(x)
cut(u, 3)
cut(x, 4, dig.lab = 5)
cut(u * 0 + 2, 3)
cut(x, c(-Inf, 0, 1000, Inf), right = FALSE, include.lowest = TRUE)
cut(x, c(3, 0, 12), include.lowest = TRUE, ordered_result = TRUE)
cut(u, quantile(u), labels = FALSE)
cut(u, seq(0, 9, 3), c('s', 'm', 'l'))
cut(u, c(1.0001, 1.0002, 5))
cut(breaks = seq(0, 10, length.out = 4), u)
relevel(factor(g), "b")
relevel(factor(n), 2)
droplevels(o)
interaction(o, b)
interaction(n, g, sep = "_")
factor(n, labels = "L")
xor(x, b)
cut(u, br = c(0, 4, 9), lab = c("l", "h"), ordered = TRUE)
splines::bs(u, 4)
scale(x)
scale(x, center = FALSE)
scale(x, 1, 4)
poly(u, 3)
poly(u, degree = 2, raw = TRUE)
bs(u)
bs(x, df = 6)
bs(u, knots = c(5, 3), degree = 2, intercept = TRUE)
bs(u, df = 5, Boundary.knots = c(1, 8))
cbind(x, 2, u)
Surv(u, n)
Surv(time = u, event = b)
)---"
record <- function(text) {
  call <- str2lang(text)
  value <- suppressWarnings(eval(call, d))
  if (is.character(value)) value <- factor(value)
  list(
    text = text, label = deparse1(call), levels = I(as.character(levels(value))), ordered = is.ordered(value),
    values = I(as.numeric(unclass(value)) - is.factor(value))
  )
}
lines <- strsplit(trimws(expressions), "\n")[[1]]
json <- sapply(lines, function(text) jsonlite::toJSON(record(text), auto_unbox = TRUE, digits = NA, na = "string"))
writeLines(json, "tests/formula/recorded.jsonl")
