from . import datasets as datasets, estimators as estimators, textbook as textbook
from .errors import (
    FormulaError as FormulaError,
    PcrplsError as PcrplsError,
    PcrplsWarning as PcrplsWarning,
)
from .formula.model_matrix import model_matrix as model_matrix
from .io.archive import load as load, save as save
from .io.r import read_r as read_r, write_r as write_r
from .io.tables import read_table as read_table
from .models.components import PCR as PCR, PLS as PLS, pcr as pcr, plsr as plsr
from .models.continuum import Continuum as Continuum, continuum as continuum
from .models.cppls import CPPLS as CPPLS, cppls as cppls
from .models.glm import GLM as GLM, glm as glm
from .models.lasso import Lasso as Lasso, lasso as lasso
from .models.ols import OLS as OLS, lm as lm, ols as ols
from .models.ridge import Ridge as Ridge, ridge as ridge
from .models.smooth_spline import SmoothSpline as SmoothSpline, smooth_spline as smooth_spline
from .models.subsets import Subsets as Subsets, subsets as subsets
from .resampling.rrandom import RRandom as RRandom
from .results.anova import anova as anova
from .results.compare import compare as compare

__version__: str
