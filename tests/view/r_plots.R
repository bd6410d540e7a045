# Records R's plot coordinates and box texts: Rscript r_plots.R ../../pytree/datasets/tables > r_plots.json
library(tree); library(rpart); library(rpart.plot)
pdf(NULL)
table_of <- function(name) read.csv(file.path(commandArgs(TRUE)[1], paste0(name, ".csv")), stringsAsFactors = TRUE,
                                    row.names = if (name == "cu.summary") 1, na.strings = "")
numbers <- function(x) paste0("[", paste(signif(unname(x), 10), collapse = ","), "]")
strings <- function(x) paste0("[", paste(encodeString(x, quote = '"'), collapse = ","), "]")
record <- function(...) paste0("{", paste0('"', names(c(...)), '":', c(...), collapse = ","), "}")
quoted <- function(x) encodeString(x, quote = '"')
shape <- function(fit, xy) c(numbers = numbers(as.integer(rownames(fit$frame))), risk = numbers(fit$frame$dev),
                             x = numbers(xy$x), y = numbers(xy$y))
models <- list(c("medv ~ .", "Boston"), c("Species ~ .", "iris"), c("type ~ .", "fgl"), c("Kyphosis ~ .", "kyphosis"))
trees <- rparts <- boxes <- character()
for (model in models) {
  data <- table_of(model[2])
  if (model[2] == "fgl") data$type <- factor(data$type, unique(data$type))
  fit <- tree(as.formula(model[1]), data)
  for (type in c("proportional", "uniform"))
    trees <- c(trees, record(formula = quoted(model[1]), data = quoted(model[2]), type = quoted(type),
                             shape(fit, plot(fit, type = type))))
  fit <- rpart(as.formula(model[1]), data, cp = 0.002, xval = 0)
  for (given in list(list(), list(uniform = 1), list(compress = 1), list(minbranch = 1),
                     list(compress = 1, uniform = 1, branch = 0.4), list(compress = 1, nspace = 0)))
    rparts <- c(rparts, record(formula = quoted(model[1]), data = quoted(model[2]),
                               given = if (length(given)) record(unlist(given)) else "{}",
                               shape(fit, do.call(plot, c(list(fit), given)))))
}
for (case in list(list("Kyphosis ~ .", "kyphosis", c(0:11, 101, 106)), list("Species ~ .", "iris", c(1:5, 8, 9, 104)),
                  list("Price ~ .", "cu.summary", c(0, 1, 100, 101)),
                  list("cbind(pgtime, pgstat) ~ age + grade + ploidy", "stagec", c(0:2, 101)))) {
  fit <- rpart(as.formula(case[[1]]), table_of(case[[2]]), xval = 0, model = TRUE)
  for (extra in case[[3]]) for (digits in if (extra > 100) c(2, 4, -3) else 2)
    boxes <- c(boxes, record(formula = quoted(case[[1]]), data = quoted(case[[2]]), extra = extra, digits = digits,
                             texts = strings(rpart.plot(fit, extra = extra, digits = digits)$labs)))
}
listed <- function(x) paste0("[\n", paste(x, collapse = ",\n"), "\n]")
cat(record(tree = listed(trees), rpart = listed(rparts), boxes = listed(boxes)), "\n", sep = "")
